"""CPython's sort, which makes the very comparisons that CPython 3.11 and 3.12 make, in their order.

That shows where `__lt__` counts its calls, or is no total order. The algorithm is Peters's, with Munro and
Wild's rule for which runs to merge. Of two neighbouring runs, side 0 is the left and side 1 the right.
"""

from .. import Function, Value, meta, prim

# So many wins in a row are worth a gallop.
_STREAK = 7


def sorting_order(less: Function, length: int) -> Value:
    """The positions of so many items in sorted order. `less` compares the items at two positions."""
    order, least = prim.iota(length), _least_run(length)
    starts, powers, patience = [0], [0], _STREAK
    # Each trip either finds a run or merges two. The last start is that of the items that are in no run yet.
    end = power = 0
    while len(starts) != 2 or starts[-1] < length:
        if end == starts[-1] < length:
            end = meta.out_of_line(_next_run, less, order, end, least)
            power = _power(starts[-2], starts[-1], end, length) if len(starts) > 1 else 0
        at = len(starts) - 2
        if starts[-1] < length and (at < 1 or powers[at] <= power):
            powers[-1] = power
            starts.append(end)
            powers.append(0)
            continue
        if starts[-1] == length and at > 1 and starts[at - 1] - starts[at - 2] < length - starts[at]:
            at -= 1
        patience = meta.out_of_line(_merge, less, order, starts[at - 1], starts[at], starts[at + 1], patience)
        del starts[at], powers[at]
    return order


def _least_run(length: int) -> int:
    rest = 0
    while length >= 64:
        length, rest = length >> 1, rest | (length & 1)
    return length + rest


def _power(start: int, middle: int, end: int, length: int) -> int:
    """How often the list must be halved to part the centres of two neighbouring runs."""
    left, right, power = start + middle, middle + end, 1
    while left // length == right // length:
        left, right, power = left % length * 2, right % length * 2, power + 1
    return power


def _next_run(less: Function, order: Value, start: int, least: int) -> int:
    """Sorts the items that rise or fall from `start` on, and more if those are few. Gives their end."""
    end, falls = start + 1, False
    while end < len(order):
        drops = less(order[end], order[end - 1])
        if end > start + 1 and drops != falls:
            break
        end, falls = end + 1, drops
    for k in range((end - start) // 2 if falls else 0):
        order[start + k], order[end - 1 - k] = order[end - 1 - k], order[start + k]
    while end < min(start + least, len(order)):
        item = order[end]
        place = _bisect(lambda k, item=item: not less(item, order[k]), start, end)
        for k in range(end, place, -1):
            order[k] = order[k - 1]
        order[place], end = item, end + 1
    return end


def _bisect(holds: Function, low: int, high: int) -> int:
    """The first position at which a test no longer holds."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if holds(middle) else (low, middle)
    return low


def _gallop(less: Function, items: Value, side: int, rival: int, low: int, high: int, upward: bool) -> int:
    """Where an item of the other side belongs within a run, found by ever longer strides from one end."""

    def comes_first(k: int) -> bool:
        return less(items[k] if side else rival, rival if side else items[k]) == bool(side)

    origin, offset, length = low if upward else high - 1, 0, high - low
    while offset < length:
        at = origin + offset if upward else origin - offset
        if comes_first(at) != upward:
            low, high = (low, at) if upward else (at + 1, high)
            break
        low, high = (at + 1, high) if upward else (low, at)
        offset = 2 * offset + 1
    return _bisect(comes_first, low, high)


def _merge(less: Function, order: Value, start: int, middle: int, end: int, patience: int) -> int:
    """Merges two runs, less what is in place already. `patience` is the streak after which to gallop."""
    for side in range(2):
        low, high = (middle, end) if side else (start, middle)
        place = _gallop(less, order, side, order[middle - side], low, high, side == 0)
        if place == middle:
            return patience
        start, end = (start, place) if side else (place, end)
    items = order[start:end].copy()
    return _interleave(less, items, middle - start, order[start:end], patience)


def _interleave(less: Function, items: Value, middle: int, merged: Value, patience: int) -> int:
    """Works from the end where the shorter run lies. The longer gives the first item, the shorter the last.

    A side that wins often starts rounds of four turns: the left gallops, the right gives an item, the right
    gallops, and the left gives an item. Turn 0 is a plain comparison.
    """
    length = len(items)
    upward = 2 * middle <= length
    left, right, step = (0, middle, 1) if upward else (middle - 1, length - 1, -1)
    side, owed = int(upward), 1
    turn = streak = 0
    for k in range(length):
        while owed == 0:
            lefts, rights = (middle - left, length - right) if upward else (left + 1, right + 1 - middle)
            longer, shorter = (rights, lefts) if upward else (lefts, rights)
            if longer == 0 or shorter <= 1:
                side, owed = int(upward == (longer > 0)), longer or shorter
                break
            if turn == 4 and streak < _STREAK:
                turn, streak, patience = 0, 0, patience + 1
            elif turn == 4 or (turn == 0 and streak >= patience):
                turn, streak, patience = 1, 0, max(patience - 1, 1) if turn else patience
            elif turn > 0:
                turn += 1
            if turn == 0:
                winner = int(less(items[right], items[left]) == upward)
                side, owed, streak = winner, 1, streak + 1 if winner == side else 1
            elif turn % 2 == 0:
                side, owed = int(turn == 2), 1
            else:
                side = turn // 2
                head, rival, count = (right, left, rights) if side else (left, right, lefts)
                low = head if upward else head + 1 - count
                place = _gallop(less, items, side, items[rival], low, low + count, upward)
                owed = place - head if upward else head + 1 - place
                streak = max(streak, owed)
        merged[k if upward else length - 1 - k] = items[right if side else left]
        left, right, owed = left + step * (1 - side), right + step * side, owed - 1
    return patience
