from kws.cli.main import main

raise SystemExit(main())
