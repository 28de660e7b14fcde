from pnrelabel.cli import main

main()
