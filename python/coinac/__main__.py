from coinac.cli import main

raise SystemExit(main())
