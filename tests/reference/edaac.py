"""The EDAAC paper in plain Python, to read beside its pseudocode."""

import statistics

TOURNAMENT_SIZE = 4


def decompress(p, c, length):
    """Figure 2, with the rule of section III-B: once the precision is exhausted, the remaining bits are 0."""
    data = [0] * length
    start = 0.0
    center = p
    end = 1.0
    for i in range(length):
        if not start < center < end:
            break
        if c < center:
            data[i] = 0
            end = center
            center = start + (center - start) * p
        else:
            data[i] = 1
            start = center
            center = start + (end - center) * p
    return data


def evaluate_one_max(bits):
    """Equation 2."""
    return sum(bits)


def evaluate_royal_road(bits, k):
    """Equation 3, with every coefficient equal to k."""
    return sum(k for block in split_blocks(bits, k) if all(block))


def evaluate_trap(bits, k):
    """Equations 4 and 5, with f_high = k and f_low = k - 1."""
    return sum(k if sum(block) == k else k - 1 - sum(block) for block in split_blocks(bits, k))


def split_blocks(bits, k):
    return [bits[i : i + k] for i in range(0, len(bits), k)]


def fit_model(selected):
    """Section III-C: the means, standard deviations and correlation of p and c."""
    p_values, c_values = zip(*selected, strict=True)
    sigma_p = statistics.pstdev(p_values)
    sigma_c = statistics.pstdev(c_values)
    rho = statistics.correlation(p_values, c_values) if sigma_p and sigma_c else 0
    return statistics.fmean(p_values), statistics.fmean(c_values), sigma_p, sigma_c, rho


def sample_offspring(mu_p, mu_c, sigma_p, sigma_c, rho, rng):
    """Section III-D. A genome outside [0, 1) is resampled."""
    while True:
        p = rng.gauss(mu_p, sigma_p)
        mu_g = mu_c + rho * sigma_c / sigma_p * (p - mu_p) if sigma_p else mu_c  # equation 1
        c = rng.gauss(mu_g, sigma_c)
        if 0 <= p < 1 and 0 <= c < 1:
            return p, c


def run_edaac(fitness, length, rng, population_size=200, max_generations=500):
    """Figure 3, with the settings of Table II. Returns the best fitness of each generation."""

    def evaluate_genome(genome):
        return fitness(decompress(*genome, length)), genome

    half_size = population_size // 2
    population = [evaluate_genome((rng.random(), rng.random())) for _ in range(population_size)]
    best_fitnesses = [max(population)[0]]
    while best_fitnesses[-1] < length and len(best_fitnesses) < max_generations:
        winners = [max(rng.choices(population, k=TOURNAMENT_SIZE)) for _ in range(half_size - 1)]
        selected = [max(population), *winners]
        parameters = fit_model([genome for _, genome in selected])
        population = selected + [evaluate_genome(sample_offspring(*parameters, rng)) for _ in range(half_size)]
        best_fitnesses.append(max(population)[0])
    return best_fitnesses
