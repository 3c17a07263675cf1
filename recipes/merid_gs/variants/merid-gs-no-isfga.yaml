base: merid-gs-head-only
summary: "Table 3, setting 3: no IS-FGA; train its 2D network first"
model: {block: {attention: {type: IlluminationAttention}}}
