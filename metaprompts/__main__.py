from metaprompts.cli import main

main()
