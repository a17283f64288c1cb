from steadytrack.cli import main

main()
