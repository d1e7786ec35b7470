from vectwin.tools.cli import main

main()
