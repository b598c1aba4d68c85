import gc

gc.disable()  # until `main`: collecting among the SDK's classes takes a fifth of a start

from services.cognition.service import running  # noqa: E402
from shared.runtime import main  # noqa: E402
from shared.streams import Service  # noqa: E402

main(Service.COGNITION, running)
