from services.launcher.limits import Limits
from services.launcher.service import main

main(Limits())
