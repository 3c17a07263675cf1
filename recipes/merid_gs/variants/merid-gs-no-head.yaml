base: merid-gs
summary: "Table 3, setting 4: no Reflection Head, and so no references"
scene: {head: null}
