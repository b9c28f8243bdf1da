from .density import check_density as check_density
from .draws import check_draws as check_draws
from .draws import diagnose as diagnose
from .page import reports_to_html as reports_to_html
from .reference import Reference as Reference
from .report import Report as Report
