from scalesweep.advice import best as best
from scalesweep.interface import Check as Check
from scalesweep.interface import Output as Output
from scalesweep.interface import Skip as Skip
from scalesweep.interface import Study as Study
from scalesweep.interface import Trial as Trial
from scalesweep.interface import shared_reference as shared_reference
from scalesweep.pipeline.local import run as run
from scalesweep.pipeline.starter_files import workflow_path as workflow_path
from scalesweep.present.datasets import open_sweep as open_sweep
from scalesweep.present.files import load as load
from scalesweep.present.predicting import predict as predict
from scalesweep.racing.functions import race as race
from scalesweep.store.datasets import open_point as open_point

__version__: str
