"""Small priors and data for the Beta, Dirichlet and Gamma families."""

import analytic as an

BETA = an.BetaBinomial(alpha=2.5, beta=3.5)
DIRICHLET = an.DirichletMultinomial(alpha=[2.5, 1.5, 4])
POISSON = an.GammaPoisson(shape=3.5, rate=2)
GAMMA = an.GammaGamma(shape=3.5, rate=2, known_shape=1.7)
CASES = {
    "beta": (BETA, {"y": [3, 0, 5], "trials": [8, 2, 5]}),
    "dirichlet": (DIRICHLET, {"y": [[2, 0, 1], [0, 4, 1], [1, 1, 0]]}),
    "poisson": (POISSON, {"y": [4, 0, 9], "exposure": [2, 0.5, 3]}),
    "gamma": (GAMMA, {"y": [0.4, 2.2, 1.3]}),
}
