from metabot.cli import main

main()
