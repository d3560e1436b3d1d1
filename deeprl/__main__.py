from deeprl.commands.cli import main

raise SystemExit(main())
