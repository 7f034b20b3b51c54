from pressrun.cli.main import main

main()
