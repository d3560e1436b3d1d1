# docker compose -f docker/compose.yaml up                        CartPole, and TensorBoard
# docker compose -f docker/compose.yaml run train train env=pong  any other command
# docker compose -f docker/compose.yaml run train-cuda            Pong on a GPU
name: deeprl

x-deeprl: &deeprl
  build:
    context: ..
    dockerfile: docker/Dockerfile
  volumes:
    - runs:/home/deeprl/runs
  # Time to write a checkpoint after `docker compose stop`.
  stop_grace_period: 1m

services:
  train:
    <<: *deeprl
    command: [train, algo=dqn, env=cartpole]

  train-cuda:
    <<: *deeprl
    profiles: [cuda]
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        VARIANT: cu132
    command: [train, algo=dqn, env=pong, device=cuda]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

  tensorboard:
    <<: *deeprl
    entrypoint: [tensorboard, --logdir, runs, --host, 0.0.0.0]
    ports:
      - "127.0.0.1:6006:6006"

volumes:
  runs:
