"""Band selectors and projections, as scikit-learn transformers that keep each fruit whole."""

from brixel.chemometrics.selection.boss import BOSS
from brixel.chemometrics.selection.cars import CARS
from brixel.chemometrics.selection.genetic import GA
from brixel.chemometrics.selection.mcuve import MCUVE
from brixel.chemometrics.selection.projection import PCA, SVD, KernelPCA
from brixel.chemometrics.selection.ranking import RFE, FTest, MutualInformation, Pearson
from brixel.chemometrics.selection.sipls import SiPLS
from brixel.chemometrics.selection.spa import SPA
from brixel.chemometrics.selection.vscaa import VSCAA

SELECTORS: dict[str, type] = {
    "pca": PCA,
    "svd": SVD,
    "kpca": KernelPCA,
    "ftest": FTest,
    "pearson": Pearson,
    "mi": MutualInformation,
    "rfe": RFE,
    "spa": SPA,
    "cars": CARS,
    "sipls": SiPLS,
    "ga": GA,
    "boss": BOSS,
    "mcuve": MCUVE,
    "vscaa": VSCAA,
}
