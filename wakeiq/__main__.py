from wakeiq.cli import main

main()
