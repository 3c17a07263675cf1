base: glfs
summary: "MERID's Reflection Head on GLFS, trained with it"
head: {type: ReflectionHead}
