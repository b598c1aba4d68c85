from services.guardian.service import running
from shared.runtime import main
from shared.streams import Service

main(Service.GUARDIAN, running)
