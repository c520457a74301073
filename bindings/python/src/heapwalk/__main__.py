from ._runner import main

main()
