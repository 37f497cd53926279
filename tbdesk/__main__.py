from tbdesk.cli import main

main()
