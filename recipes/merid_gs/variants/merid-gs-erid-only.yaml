base: merid-gs-no-isfga
summary: "Table 3, setting 2: neither IS-FGA nor the head; train its 2D network first"
scene: {head: null}
