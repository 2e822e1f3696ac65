# The public names. Each is imported on first use, so that importing the package loads no library.

from .base.errors import ToolkitError as ToolkitError
from .bundle.folder import open_bundle as open_bundle
from .check.bench import bench_bundle as bench_bundle
from .check.checking import check_bundle as check_bundle
from .check.gates import within as within
from .contract import Contract as Contract
from .contract import Features as Features
from .contract import Image as Image
from .contract import Tensor as Tensor
from .pipeline import Exportable as Exportable
from .pipeline import Options as Options
from .pipeline import export_bundle as export_bundle
from .pipeline import export_models as export_models
from .run.lanes.choices import setup_lanes as setup_lanes
