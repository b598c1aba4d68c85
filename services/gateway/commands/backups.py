from services.gateway.commands.command import Command

COMMANDS: tuple[Command, ...] = ()
BUTTONS: tuple[Command, ...] = ()
