//! The checksum of the optional header.

use super::Layout;
use crate::{Pieces, Result};

/// Computes the checksum and stores it. It comes last, after the strong name.
pub(crate) fn update_checksum(file: &mut Pieces) -> Result<()> {
    let offset = Layout::read(file)?.checksum_offset;
    file.overwrite(offset, &[0; 4]);
    let checksum = u32::from(sum_of_words(file)) + file.len() as u32;
    file.overwrite(offset, &checksum.to_le_bytes());
    Ok(())
}

/// The sum of the 16-bit words, with their carries folded in.
fn sum_of_words(file: &Pieces) -> u16 {
    let (mut total, mut offset) = (0, 0);
    for piece in file.iter() {
        // With the carries folded in, two words can be added at a time.
        let (pairs, rest) = piece.as_chunks();
        let sum: u64 = pairs.iter().map(|&pair| u64::from(u32::from_le_bytes(pair))).sum();
        let sum = fold(sum + rest.iter().rev().fold(0, |rest, &byte| rest << 8 | u64::from(byte)));
        total += u64::from(if offset % 2 == 0 { sum } else { sum.swap_bytes() });
        offset += piece.len();
    }
    fold(total)
}

fn fold(mut sum: u64) -> u16 {
    while sum > 0xFFFF {
        sum = (sum & 0xFFFF) + (sum >> 16);
    }
    sum as u16
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use crate::pieces::tests::cut_bytes;

    proptest! {
        #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_sum_does_not_depend_on_where_the_pieces_end((bytes, pieces) in cut_bytes()) {
            let word = |pair: &[u8]| u64::from(pair[0]) | u64::from(*pair.get(1).unwrap_or(&0)) << 8;
            let expected = super::fold(bytes.chunks(2).map(word).sum());
            prop_assert_eq!(super::sum_of_words(&pieces), expected);
        }
    }
}
