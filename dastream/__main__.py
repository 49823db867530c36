"""`python -m dastream` is the `dastream` command."""

from dastream.cli import main

raise SystemExit(main())
