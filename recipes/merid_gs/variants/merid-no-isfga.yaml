base: merid-paper
summary: "Table 4, setting 2: explicit decoupling, without IS-FGA"
model: {block: {attention: {type: IlluminationAttention}}}
