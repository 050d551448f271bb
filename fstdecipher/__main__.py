from fstdecipher.cli.main import main

main()
