from vectwin.tools.cli.main import main

main()
