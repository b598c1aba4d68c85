from services.soulstore.service import running
from shared.runtime import main
from shared.streams import Service

main(Service.SOULSTORE, running)
