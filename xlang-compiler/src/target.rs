//! The instruction sets that variants are compiled for.

use crate::ir::Ty;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    X86_64,
    Aarch64,
    /// Only scalar variants are compiled.
    Other,
}

impl Arch {
    /// Widest first.
    pub fn isas(self) -> &'static [Isa] {
        match self {
            Arch::X86_64 => &[Isa::Avx512, Isa::Avx2, Isa::Sse2, Isa::Scalar],
            Arch::Aarch64 => &[Isa::Neon, Isa::Scalar],
            Arch::Other => &[Isa::Scalar],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Isa {
    Scalar,
    Sse2,
    Avx2,
    Avx512,
    Neon,
}

/// What the planner and the code generator know about an instruction set.
#[derive(Debug)]
pub struct Machine {
    /// As in `XLANG_ISA`.
    pub name: &'static str,
    /// For `#[target_feature]`.
    pub features: &'static str,
    pub vector_bytes: u32,
    pub registers: u32,
    /// The first two data caches of a modest CPU of this kind.
    pub cache_kib: [f32; 2],
    /// Bytes per cycle into each of them.
    pub bandwidth: [f32; 2],
    pub has_fma: bool,
    /// Whether comparisons give bits, and a masked store costs what a plain one does.
    pub has_mask_registers: bool,
    /// The smallest lane that a masked load or store can move.
    least_masked_bytes: u32,
    /// The runtime's vector types, by size in bytes, the largest first.
    pub vectors: &'static [(u32, &'static str)],
}

impl Machine {
    /// The smallest register that holds so many bytes, or else the largest.
    pub fn register(&self, bytes: u32) -> (u32, &'static str) {
        *self.vectors.iter().rfind(|&&(size, _)| size >= bytes).unwrap_or(&self.vectors[0])
    }

    /// How many elements of each row a transposition takes at once. Wider pieces would trade inserts
    /// from memory for dearer shuffles.
    pub fn transposed_columns(&self, ty: Ty) -> u32 {
        (self.vector_bytes / 2).max(16) / ty.bytes()
    }

    /// Whether loads and stores of `ty` can take a mask.
    pub fn masks(&self, ty: Ty) -> bool {
        ty.bytes() >= self.least_masked_bytes
    }
}

pub const CACHE_LINE: u32 = 64;
/// A copy that outgrows a second-level cache does not pay, so the planner makes none larger.
pub const MAX_PACKED_BYTES: u32 = 2 << 20;

/// Tests may emulate AVX-512 on a processor that has AVX2.
const AVX512_FEATURES: &str = if cfg!(xlang_emulate_avx512) {
    "avx2,fma"
} else {
    "avx2,fma,bmi2,avx512f,avx512vl,avx512dq,avx512bw"
};

impl Isa {
    pub const ALL: [Isa; 5] = [Isa::Scalar, Isa::Sse2, Isa::Avx2, Isa::Avx512, Isa::Neon];

    pub fn machine(self) -> &'static Machine {
        match self {
            Isa::Scalar => &Machine {
                name: "scalar",
                features: "",
                vector_bytes: 0,
                registers: 16,
                cache_kib: [32.0, 512.0],
                bandwidth: [26.0, 16.0],
                has_fma: false,
                has_mask_registers: false,
                least_masked_bytes: u32::MAX,
                vectors: &[],
            },
            Isa::Sse2 => &Machine {
                name: "sse2",
                features: "sse2",
                vector_bytes: 16,
                registers: 16,
                cache_kib: [32.0, 512.0],
                bandwidth: [26.0, 16.0],
                has_fma: false,
                has_mask_registers: false,
                least_masked_bytes: u32::MAX,
                vectors: &[(16, "Xmm")],
            },
            Isa::Avx2 => &Machine {
                name: "avx2",
                features: "avx2,fma",
                vector_bytes: 32,
                registers: 16,
                cache_kib: [32.0, 512.0],
                bandwidth: [26.0, 16.0],
                has_fma: true,
                has_mask_registers: false,
                least_masked_bytes: 4,
                vectors: &[(32, "Ymm"), (16, "Xmm")],
            },
            Isa::Avx512 => &Machine {
                name: "avx512",
                features: AVX512_FEATURES,
                vector_bytes: 64,
                registers: 32,
                cache_kib: [48.0, 1024.0],
                bandwidth: [52.0, 26.0],
                has_fma: true,
                has_mask_registers: true,
                least_masked_bytes: 1,
                vectors: &[(64, "Zmm"), (32, "Ymm"), (16, "Xmm")],
            },
            Isa::Neon => &Machine {
                name: "neon",
                features: "neon",
                vector_bytes: 16,
                registers: 32,
                cache_kib: [64.0, 1024.0],
                bandwidth: [32.0, 16.0],
                has_fma: true,
                has_mask_registers: false,
                least_masked_bytes: u32::MAX,
                vectors: &[(16, "Neon")],
            },
        }
    }

    /// How many values of `ty` fill a register.
    pub fn lanes(self, ty: Ty) -> u32 {
        (self.machine().vector_bytes / ty.bytes()).max(1)
    }
}
