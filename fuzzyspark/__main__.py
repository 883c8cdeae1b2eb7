from fuzzyspark.lake.cli import main

raise SystemExit(main())
