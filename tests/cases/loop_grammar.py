"""The pieces from which loop_programs.py writes its nests."""

# By kind, where "f" is floats and "i" ints. The others are p for indices, e for bools, h for a histogram,
# q for complex numbers, and r.
VECTORS, MATRICES = {"f": "uvw", "i": "ab"}, {"f": "xyz", "i": "cd"}
OVERLAPS = """v = u; v = u0[$o:][: len(u)]; v = u0[$o:][: len(u)]; w = u[::-1]; w = v0[$o:][: len(v)]; b = a;
    b = a0[$o:][: len(a)]; y = x; y = x.T; z = x[::-1]; z = y; d = c.T; u = x[1]; v = y[:, 2]; a = p; h = u;
    h = a; h = p; y = x0[$o:][: x.size].reshape(x.shape)"""
HELPERS = """
def clamp(value, low, high):
    if value < low:
        return low
    if value > high:
        return high
    return value
def tent(value):
    if abs(value) >= 4:
        return 0.0
    return 4.0 - abs(value)
def padded(array, at):
    if at < 0 or at >= len(array):
        return array[0] * 0
    return array[at]
def find(array, start, stop, value):
    for at in range(start, stop):
        if array[at] >= value:
            return at
    return -1
def steps(value, limit):
    for step in range(limit):
        if value <= 1:
            return step
        value = value // 2 if value % 2 == 0 else 3 * value + 1
    return limit
def bisect(array, value):
    low, high = 0, len(array) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if array[middle] == value:
            return middle
        if array[middle] < value:
            low = middle
        else:
            high = middle
    return low
def ordered(first, second):
    if second < first:
        return second, first
    return first, second
def deposit(array, at, value):
    if not 0 <= at < len(array):
        return
    array[at] += value
"""

# In a template, $name stands for a choice from GRAMMAR or for a call of the Writer's method. $I is the
# innermost counter, $O the next, and $J any. A line break is |, and each > before a line indents it.
GRAMMAR = {
    "range": """n; n; n; len(u); len(a); 1, n - 1; 1, len(u) - 1; 2, n - 2; m, n; m; m; m + 3; 3; 5; 8; 17;
        1, 33; 1, n, 2; 0, n, 3; 0, n, m; n - 1, -1, -1; n - 2, 0, -1; n - 1, m, -3; m, -1, -1; -n, 0;
        -m, n - m; n // 2; min(n, len(v)); p[0], n; x.shape[0]; 1, x.shape[1] - 1; n, m""",
    "inner": """$range; $range; $range; $range; $range; $I; $I + 1; $I + 1, n; $I, n, 2; $I - 1, -1, -1;
        n - $I; -1, 2; -2, 3; 3; m; max(0, $I - m), min(n, $I + m + 1); $I, $I + 3; p[$I] % 8;
        p[$I], p[$I + 1]""",
    "own": "$K; $K; $K; $K; $K; $K; $K; $K + 1; $K - 1; n - 1 - $K; -$K - 1; 2 * $K; 2 * $K + 1; $K + m",
    "near": """$I; $I; $J; $J; $J; $J - 1; $J + 1; $I - 1; $I + 1; $I - 2; $I + 2; $J - m; $J + m; $I + $J;
        $I - $J; $I - $distance; $I + $distance; n - 1 - $J; -$J; 2 * $J; 2 * $J + 1; $J // 2; $J + n // 2;
        ($J + 1) % n; min($J + 1, n - 1); max($J - 1, 0); $J * m + $I; p[$J]; p[$J]; p[p[$I]]; m; 0; -1""",
    "distance": "3; 4; 5; 7; 8; 9; 15; 16; 17; 32",
    "edge": "$I - 1; $I + 1; $J - 2; $J + 2; $I + $J; $J - $I; $I + m; $J - m; 2 * $I; p[$I] + m; p[$I] - m",
    "f": """$fleaf; $fleaf; $fleaf; $fleaf; $fleaf; $fleaf; $fleaf; $fleaf; $fleaf; $fleaf; $fleaf; ($f + $f);
        ($f + $fleaf); ($f - $f); $fleaf * $fleaf; $fleaf * $ileaf; 2.0 * $f; abs($f); (-$fleaf); $rare_f""",
    "rare_f": """max($f, $f); min($f, $fleaf); ($f if $test else $f); ($fleaf - $fleaf) ** 2; float($i);
        $fleaf % 3; $fleaf // 2; clamp($f, -2.0, 5.0); tent($f); padded($fvector, $edge); $fslice.sum();
        $fslice.max(); ordered($fleaf, $fleaf)[1]; np.floor($fleaf / 3); $dot""",
    "i": """$ileaf; $ileaf; $ileaf; $ileaf; $ileaf; $ileaf; $ileaf; $ileaf; $ileaf; $J; 3; ($i + $i);
        ($i - $ileaf); $iread * $ileaf; 2 * $i; $ileaf % 3; $rare_i; $rare_i""",
    "rare_i": """max($i, $i); min($ileaf, 4); abs($i); ($i if $test else $i); int($test); int($fleaf);
        $ileaf // 2; ($ileaf & 5); ($ileaf ^ $J); ($ileaf >> 1); ($iread << 2); int($fleaf / 3); $ileaf % m;
        $J // m; clamp($i, 1, 6); padded($ivector, $edge); find($fvector, 0, m, $fleaf);
        steps(int($ileaf), 6); bisect($fvector, $fleaf); $islice.sum(); $islice.argmin();
        (7 // ($J - m) if $J != m else 0)""",
    "test": """$fleaf > 2; $fleaf < $fleaf; $f >= 0; $fleaf != $fleaf; $ileaf % 2 == 0; $ileaf > $ileaf;
        $ileaf == 3; e[$index]; not e[$index]; $I != $J; $I % 3 == 1; $J < m; $I > 0; $I < n - 1; m > 3;
        1 < $ileaf <= 5; ($test and $test); ($test or $test); math.isnan($fleaf)""",
    "seldom": "$I == n - m; $fleaf > 8; $ileaf == 7 and $J > m; $I > $J + m; $fleaf * $fleaf > 50; $test",
    "store": """$fout = $f; $fout = $f; $fout = $f; $fout = $f + $f; $fout += $f; $fout += $f; $fout -= $f;
        $fout = $i; $iout = $i; $iout = $i; $iout += $i; $iout ^= $i; $iout = $fleaf; $fout, $fout = $f, $f;
        $other_store""",
    "other_store": """r[$mine] = r[$index] * 0.3 + $f / 3; r[$mine] = np.sqrt(abs($f * 0.7 - 0.1 * $f));
        r[$mine] = $f / 7 * $f - 0.1 * $fleaf; q[$mine] = q[$index] * 1j + $f; e[$mine] = $test;
        $fout, $fout = ordered($f, $f)""",
    "scatter": """h[$bin] += 1; h[$bin] += 1; h[$bin] += $i; h[$bin] -= $ileaf; h[$bin] = $i;
        $t = $bin | h[$t] = max(h[$t], $ileaf); $t = $bin | h[$t] = h[$t] + 2;
        $t = $bin | h[$t] += 1 | $iout = h[$t]; $t = int($f) | if 0 <= $t < len(h): | >h[$t] += 1;
        deposit(h, $edge, 1); $fwritten[p[$index]] += $f; $fwritten[p[$index]] = $f;
        $fmatrix[p[$index], $bin] += $fleaf; $fmatrix[p[$J], $I] += $f""",
    "bin": "$ileaf % 5; int(abs($fleaf)) % 5; p[$index] % len(h); $J % 4; $ileaf % 5 - 2",
    "dependence": """$v[$I] = $v[$I - 1] + $f; $v[$I] = $v[$I + 1] + $f; $v[$near] = $v[$near] - $f;
        $v[$I] += $v[$I - $distance]; $v[$I] = $v[$I - m] + 1; $v[2 * $I] = $v[2 * $I + 1];
        $v[$I] = $v[0] + $f; $v[$I], $v[n - 1 - $I] = $v[n - 1 - $I], $v[$I]; $v[$I + n // 2] = $v[$I] + 1;
        $v[$I] = $v[p[$I]] + 1; $v[$I] = $f | $v[$I + 1] = $f; $v[$I] = $f | $fout = $v[$I - 1];
        $fout = $v[$I + 1] | $v[$I] = $f; $M[$J, $I] = $M[$I, $J] + 1; $M[$O, $I] = $M[$O - 1, $I] + $f;
        $M[$O, $I] = $M[$O, $I - 1] + $f; $M[$O, $I] = $M[$O - 1, $I + 1] + $f;
        $M[$O, $I] = $M[$O + 1, $I - 1] - $f; $M[$near, $near] += $M[$near, $near];
        $M[$O, $I] = min($M[$O - 1, $I], $M[$O, $I - 1]) + $fleaf;
        $M[$O, $I] = min($M[$O, $I], $M[$O, $J] + $M[$J, $I])""",
    "slices": """$M[$mine, :3] = $fvector[:3] * $fleaf; $M[$mine, :] += $fleaf;
        $M[$mine, 1:m] -= $finput[$index, 1:m]; $M[:4, $mine] = $finput[$index, :4] + $f;
        $v[2 * $I : 2 * $I + 2] = $f; $v[$I : $I + 3] += $f;
        $t = $finput[$index, :3] - $finput[$index, :3] | $fout = $t[0] * $t[1] + ($t * $t).sum();
        $t = $M[$mine] | $t[$index] = $f | $t[0] += 1; $v[$S] += 1; $v[$S] = $fvector[$S];
        $v[$S] += $v[$S][::-1]; $M[$J, $S] -= $M[$I % 5, $S]; $M[$S, $J] += $M[$S, $I % 4];
        $fout = $v[$S].sum()""",
    "slice": "$I:; :$I; $I + 1 :; $I : $I + 3; $I - 1 : $I + 1; $J:$I; $I:n; -$I:; $I::-1; m:-1; 1:",
    "window": "$I : $I + 3; $J : $J + m; max($I - 2, 0) : $I + 1; :4; $I : $I + 6 : 2",
    "fslice": "$fvector[$window]; $finput[$index, :3]; $finput[:m, $index]",
    "islice": "$ivector[$window]",
    "dot": "($finput[$index, :m] @ $fvector[:m]); ($finput[:3, $index] @ $finput[$index, :3])",
    "exit": """if $test: | >continue; if $test: | >continue; if $test: | >$store | >continue;
        if $seldom: | >break; if $seldom: | >$store | >break; if $seldom: | >return RESULTS""",
    "fault": """$fout = $fvector[$I + m]; $v[$I + m] = $f; $v[2 * $I] += $f; $fout = $fvector[-2 * $I];
        $M[$I, $J + m] = $f; $fout = $fvector[p[$I] + 2]; $v[p[$I] + 2] += 1; h[$ileaf] += 1;
        if $seldom: | >$fout = $fvector[$I + n]; $iout = 9 // ($I - m); $iout = $J % (n - m - $I);
        $fout = 6.0 // float($fleaf); $iout = 7 % int($iread); $fout = math.floor(math.sqrt(n - m - $I));
        $iout = big * $I % 7; $iout = (big * m + big * int($iread)) % 5; $iout = $I * 9;
        $iout = int($fleaf * 1e18) % 3; assert not ($seldom); if $seldom: | >raise ValueError("stop")""",
    # Each has a start, a step and a result. $A and $B are its variables.
    "reduction": """$A = 0.0 ~ $A += $f ~ f $A; $A = 0.0 ~ $A += $fleaf * $fleaf ~ f $A;
        $A = 0 ~ $A -= $f ~ f $A; $A = $fvector[0] ~ $A = $A + $f ~ f $A; $A = 0 ~ $A += $i ~ i $A;
        $A = 0 ~ if $test: | >$A += 1 ~ i $A; $A = 0 ~ $A += $test ~ i $A; $A = 0 ~ $A += int($ileaf) ~ i $A;
        $A = $ivector[0] ~ $A ^= $iread ~ i $A; $A = $ivector[1] ~ $A *= $iread ~ i $A;
        $A = 0j ~ $A += q[$index] * $fleaf ~ f $A.imag; $A = -math.inf ~ $A = max($A, $f) ~ f $A;
        $A = $fvector[0] ~ $A = min($f, $A) ~ f $A; $A = 0 ~ $A = max($A, $i) ~ i $A;
        $A = 0.0 ~ $t = $f | if $t > $A: | >$A = $t ~ f $A;
        $A, $B = math.inf, -1 ~ $t = $f | if $t < $A: | >$A, $B = $t, $I ~ i $B;
        $A, $B = $fvector[0], 0 ~ $t = $fleaf | if $t >= $A: | >$A = $t | >$B = $J ~ i $B;
        $A, $B = 99, 0 ~ $t = $i | if $t <= $A: | >$A, $B = $t, $I + $J ~ i $B;
        $A, $B = 0.0, 0.0 ~ $t = $f | if $t > $A: | >$A, $B = $t, $A | elif $t > $B: | >$B = $t ~ f $B;
        $A = False ~ if $seldom: | >$A = True ~ i int($A); $A = True ~ $A = $A and not ($seldom) ~ i int($A);
        $A = -1 ~ if $seldom: | >$A = $I ~ i $A; $A = -1 ~ if $A < 0 and ($seldom): | >$A = $I ~ i $A;
        $A = 0.0 ~ $A = $f ~ f $A; $A = 0.0 ~ $fout = $A | $A = $f ~ f $A; $A = 0.0 ~ $A = $fleaf - $A ~ f $A;
        $A = 0 ~ $v[$A % n] = $f | $A += 2 ~ i $A; $A = 0 ~ if $test: | >$v[$A % n] = $f | >$A += 1 ~ i $A;
        $A = 1 ~ $A = ($A * 31 + $I) % 1009 ~ i $A; $A = 0.0 ~ $A += $f | if $seldom: | >$A = 0.0 ~ f $A""",
    # The sums leave 64 bits, at the end or only on the way.
    "overflow": """$A = 0 ~ $A += big ~ i $A % 5; $A = 1 ~ $A = $A * 7 + $I ~ i $A % 5;
        $A = 0 ~ $A += big * (2 if $I < m else -1) ~ i $A % 5;
        $A = 0 ~ $A += big * int($iread % 3) - big ~ i $A % 5""",
    "while": """$A = 0 ~ $A < $ileaf % 6 ~ $A += 1; $A = int($ileaf) % 50 ~ $A > 0 ~ $A //= 2;
        $A = $I ~ 0 <= $A < n and $fvector[$A] < 5 ~ $A += 1; $A = min($I, 9) ~ $A > 0 and ($test) ~ $A -= 1;
        $A = 0 ~ True ~ $A += 1 | if $A > m or $test: | >break""",
    "new": """np.zeros($size); np.zeros($size); np.ones($size, u.dtype); np.full($size, 2.0);
        $fvector[:$size].copy()""",
    "fill": """for $t in range($size): | >$A[$t] = $fvector[$t] + $f; $A[:] = $f; $A.fill(0);
        for $t in range(len($A)): | >$A[$t] = 0""",
    "use": """$A[$I % $size] += $f; $A[0] += $f | $A[-1] -= $f; $A[$ileaf % $size] = $f; $A += $fleaf;
        $A.sort(); if $test: | >$A[1] = $f; $A[0], $A[1] = $A[1], $A[0];
        for $t in range(1, $size): | >$A[$t] += $A[$t - 1]""",
    "harvest": """$fout = $A[0] + $A[-1]; $fout += $A.sum(); $fout = $A[$ileaf % $size];
        $M[$mine, :$size] = $A; $fout = $A[1]""",
    "term": """$L * $R; $L * $R; $L * $R; $R * $L; 2.0 * $L * $R; $L * $R * $fvector[k]; ($L - $R) ** 2;
        $L + $R""",
    "product": """$C += $term; $C += $term; $C += $term; $C -= $term; $C = $C + $term; $C = min($C, $term);
        if $L != 0: | >$C += $term""",
}
# Besides stores, with their weights. A nest draws only a few of these kinds, since the first that a compiler
# cannot handle would hide how it handles the others.
STATEMENTS = dict(branch=8, border=5, scatter=6, scratch=5, loop_while=4, leave=3, slices=3, reassignment=2)
CHOICES = {name: [each.strip() for each in text.split(";")] for name, text in GRAMMAR.items()}
