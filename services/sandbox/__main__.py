import os

os.nice(10)  # before the imports: people's turns come first, also at a start

from services.sandbox.service import running  # noqa: E402
from shared.runtime import main  # noqa: E402
from shared.streams import Service  # noqa: E402

main(Service.SANDBOX, running)
