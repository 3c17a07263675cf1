base: glfs-paper
summary: "Table V: circular Gaussians"
model:
  block: {attention: [IsotropicGaussians, GaussianBiasAttention]}
