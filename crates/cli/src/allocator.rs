//! The binary's allocator.
//!
//! Buffers of many sizes pass from thread to thread. An allocator with pages for each thread and
//! size holds half as much again as one whose threads share an arena.

#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

/// One arena for four cores, which splits any free extent before it maps another. Huge pages spare
/// a fault for each 4 KiB.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "jemalloc reads its options from the symbol of this name")]
#[unsafe(export_name = "_rjem_malloc_conf")]
static OPTIONS: &u8 =
    &c"narenas_ratio:0.25,lg_extent_max_active_fit:20,thp:always".to_bytes_with_nul()[0];
