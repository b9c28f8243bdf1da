// Linear regression with known noise. Its data come from `ppl-models export`.
data {
  int<lower=0> N;
  int<lower=1> D;
  matrix[N, D] X;
  vector[N] y;
  vector[D] prior_mean;
  matrix[D, D] prior_precision;
  real<lower=0> prior_noise_precision;
}
parameters {
  vector[D] w;
}
model {
  w ~ multi_normal_prec(prior_mean, prior_precision);
  y ~ normal(X * w, inv_sqrt(prior_noise_precision));
}
generated quantities {
  // Not symmetric, so it shows whether a reader has its indices in the right order.
  matrix[D, 3] multiples = w * [1, 2, 3];
}
