base: merid-no-isfga
summary: "Table 4, setting 1: neither explicit decoupling nor IS-FGA"
model: {decoupling: {type: ImplicitLightUp}}
