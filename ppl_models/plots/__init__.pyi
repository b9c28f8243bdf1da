from .bands import plot_predictive as plot_predictive
from .evidence import plot_evidence as plot_evidence
from .learning import plot_learning as plot_learning
from .plates import plot_plates as plot_plates
from .sweeps import plot_sweep as plot_sweep
from .updating import plot_update as plot_update
