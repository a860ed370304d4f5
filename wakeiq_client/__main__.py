from wakeiq_client.cli import main

main()
