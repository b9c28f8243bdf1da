from .density import check_density as check_density
from .draws import check_draws as check_draws
from .draws import diagnose as diagnose
from .reference import Reference as Reference
from .report import Report as Report
