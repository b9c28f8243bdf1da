"""Small classic data sets. They are published measurements, as the Rdatasets collection carries them."""

from importlib.resources import files

import pandas as pd

SOURCES = {
    "air_conditioning": "Hours between failures of a Boeing 720's air conditioning. Proschan (1963).",
    "cars": "Speed (mph) and stopping distance (ft) of cars in the 1920s. Ezekiel (1930).",
    "christenings": "Boys and girls christened in London, 1629 to 1710. Arbuthnot (1710).",
    "discoveries": "Great inventions and discoveries a year, 1860 to 1959. The World Almanac (1975).",
    "eye_colour": "Eye colour of 592 students, by hair colour. Snee (1974).",
    "iris": "Sepals and petals (cm) of three species of iris. Anderson (1935), Fisher (1936).",
    "michelson": "Michelson's 1879 measurements of the speed of light in air (km/s). Stigler (1977).",
    "motorcycle": "Head acceleration (g) against time (ms) in a simulated crash. Silverman (1985).",
    "newcomb": "Newcomb's 1882 passage times of light (ns, less 24,800). Stigler (1977).",
    "o_rings": "O-ring incidents and temperature (°F) at shuttle launches. Presidential Commission (1986).",
    "old_faithful": "Eruptions of the Old Faithful geyser and waits for the next (minutes). Härdle (1991).",
    "ships": "Damage incidents and months of service of ships that served. McCullagh and Nelder (1983).",
    "stack_loss": "Ammonia lost by an oxidation plant on 21 days. Brownlee (1960).",
    "trees": "Diameter (in), height (ft) and timber volume (ft³) of black cherry trees. Meyer (1953).",
}


def load(name: str) -> pd.DataFrame:
    """A fresh copy of one data set. ``SOURCES`` lists them, each with its units and its source.

    >>> load("old_faithful").shape
    (272, 2)
    """
    if name not in SOURCES:
        raise ValueError(f"unknown data set {name!r}; choose from {', '.join(SOURCES)}")
    with files(__name__).joinpath(f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)
