base: merid-gs-erid-only
summary: "Table 3, setting 1: the baseline alone; train its 2D network first"
model: {decoupling: {type: ImplicitLightUp}}
