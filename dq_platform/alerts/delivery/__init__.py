"""Works out what each route is owed, and sends it."""
