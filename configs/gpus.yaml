# What one multiprocessor holds on NVIDIA GPUs, by compute capability, for `vliw gpu`.
# The figures are those of NVIDIA's CCCL (arch_traits.h) and of CUDA 13.0 (cuda_occupancy.h).
version: 1
devices:
  "7.0": &volta
    warp_size: 32
    threads_per_block: 1024
    warp_slots: 64
    block_slots: 32
    registers: 65536
    registers_per_thread: 255
    register_unit: 256        # a warp's registers are rounded up to a multiple of this
    register_partitions: 4    # and all come from one partition
    shared_bytes: 98304
    shared_reserve: 0         # added to each block's shared memory,
    shared_unit: 256          # which is then rounded up to a multiple of this
  "7.5": { <<: *volta, warp_slots: 32, block_slots: 16, shared_bytes: 65536 }
  "8.0": &ampere { <<: *volta, shared_bytes: 167936, shared_reserve: 1024, shared_unit: 128 }
  "8.6": { <<: *ampere, warp_slots: 48, block_slots: 16, shared_bytes: 102400 }
  "8.9": &ada { <<: *ampere, warp_slots: 48, block_slots: 24, shared_bytes: 102400 }
  "9.0": &hopper { <<: *ampere, shared_bytes: 233472 }
  "10.0": *hopper
  "12.0": *ada
