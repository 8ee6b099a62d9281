"""Counts primes by trial division: trips of very different lengths."""

prange = range


def is_prime(n):
    if n % 2 == 0:
        return n == 2
    divisor = 3
    while divisor * divisor <= n:
        if n % divisor == 0:
            return False
        divisor += 2
    return True


def main(limit):
    count = 0
    for n in prange(2, limit):
        if is_prime(n):
            count += 1
    return count


def inputs(rng):
    return [200_000]
