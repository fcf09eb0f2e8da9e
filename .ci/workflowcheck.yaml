decls:
  # It walks one map, but only into another, so the order leaves no trace.
  maps.Copy: false
