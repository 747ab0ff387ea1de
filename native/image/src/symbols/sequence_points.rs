//! The map from IL offsets to source positions.

use super::Symbols;
use crate::{
    Blob, Cursor, DocumentId, Error, Id, MethodId, Put, Result, StandAloneSigId, Table, rows,
};

/// The largest value of a compressed integer, and so of an offset or a line.
const MAX_VALUE: u32 = 0x1FFF_FFFF;

/// A range of source text, or with a `start_line` of [`SourceSpan::HIDDEN_LINE`], code that has none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SourceSpan {
    pub document: DocumentId,
    pub start_line: u32,
    pub end_line: u32,
    pub start_column: u16,
    pub end_column: u16,
}

impl SourceSpan {
    pub const HIDDEN_LINE: u32 = 0x00FE_EFEE;

    /// A null document stands for that of the neighbouring points.
    pub const fn hidden(document: DocumentId) -> Self {
        Self {
            document,
            start_line: Self::HIDDEN_LINE,
            end_line: Self::HIDDEN_LINE,
            start_column: 0,
            end_column: 0,
        }
    }

    pub const fn is_hidden(&self) -> bool {
        self.start_line == Self::HIDDEN_LINE
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SequencePoint {
    pub offset: u32,
    pub span: SourceSpan,
}

impl Symbols {
    /// A method's sequence points, by rising offset.
    pub fn sequence_points(&self, method: MethodId) -> Result<Vec<SequencePoint>> {
        let mut points = Vec::new();
        self.read_sequence_points(method, &mut points).map(|()| points)
    }

    /// The same, in place of what `points` holds.
    pub fn read_sequence_points(
        &self,
        method: MethodId,
        points: &mut Vec<SequencePoint>,
    ) -> Result<()> {
        let row: rows::MethodDebugInformation = self.metadata.get(Id::new(method.row()));
        points.clear();
        decode(self.metadata.blob(row.sequence_points), row.document, points)
            .map_err(|error| error.within("the sequence points"))?;
        match points.iter().find(|point| !self.metadata.contains(point.span.document.token())) {
            Some(point) => Err(Error::malformed(format!(
                "a sequence point names the unknown {:?}",
                point.span.document
            ))),
            None => Ok(()),
        }
    }

    /// The source position of the instruction at `offset`; for hidden code, that of the code before it.
    pub fn source_at(&self, method: MethodId, offset: u32) -> Option<SourceSpan> {
        let points = self.sequence_points(method).ok()?;
        let mut visible = points.iter().filter(|point| !point.span.is_hidden());
        visible
            .clone()
            .rfind(|point| point.offset <= offset)
            .or(visible.next())
            .map(|point| point.span)
    }

    /// Replaces a method's sequence points. Their offsets must rise.
    pub fn set_sequence_points(
        &mut self,
        method: MethodId,
        locals: StandAloneSigId,
        points: &[SequencePoint],
    ) {
        let mut encoded = Vec::new();
        let document = encode_sequence_points(points, &mut encoded);
        self.set_encoded_sequence_points(method, locals, document, &encoded);
    }

    /// The same, with the results of [`encode_sequence_points`].
    pub fn set_encoded_sequence_points(
        &mut self,
        method: MethodId,
        locals: StandAloneSigId,
        document: DocumentId,
        encoded: &[u8],
    ) {
        if encoded.is_empty()
            && self.metadata.row_count(Table::MethodDebugInformation) < method.row()
        {
            return;
        }
        while self.metadata.row_count(Table::MethodDebugInformation) < method.row() {
            self.metadata.add(rows::MethodDebugInformation::default());
        }
        let old: rows::MethodDebugInformation = self.metadata.get(Id::new(method.row()));
        self.replaced_size += self.metadata.blob(old.sequence_points).len();
        let sequence_points = match encoded {
            [] => Blob(0),
            _ => self.metadata.append_blob(locals.row(), encoded),
        };
        self.metadata.update(Id::new(method.row()), |row| {
            *row = rows::MethodDebugInformation { document, sequence_points }
        });
    }
}

fn decode(blob: &[u8], mut document: DocumentId, points: &mut Vec<SequencePoint>) -> Result<()> {
    if blob.is_empty() {
        return Ok(());
    }
    let mut cursor = Cursor::new(blob);
    let _locals = cursor.compressed()?;
    if document.is_null() {
        document = DocumentId::new(cursor.compressed()?);
    }
    let mut last_start = None;
    while !cursor.is_empty() {
        let offset = match (cursor.compressed()?, points.last()) {
            (0, Some(_)) => {
                document = DocumentId::new(cursor.compressed()?);
                continue;
            }
            (delta, last) => {
                within_range(i64::from(delta) + last.map_or(0, |last| i64::from(last.offset)))?
            }
        };
        let lines = i64::from(cursor.compressed()?);
        let columns = if lines == 0 {
            i64::from(cursor.compressed()?)
        } else {
            cursor.compressed_signed()?.into()
        };
        if lines == 0 && columns == 0 {
            points.push(SequencePoint { offset, span: SourceSpan::hidden(document) });
            continue;
        }
        let (line, column) = match last_start {
            None => (i64::from(cursor.compressed()?), i64::from(cursor.compressed()?)),
            Some((line, column)) => (
                line + i64::from(cursor.compressed_signed()?),
                column + i64::from(cursor.compressed_signed()?),
            ),
        };
        last_start = Some((line, column));
        let span = SourceSpan {
            document,
            start_line: within_range(line)?,
            end_line: within_range(line + lines)?,
            start_column: within_range(column)?,
            end_column: within_range(column + columns)?,
        };
        points.push(SequencePoint { offset, span });
    }
    Ok(())
}

fn within_range<T: TryFrom<i64>>(value: i64) -> Result<T> {
    let converted = T::try_from(value).ok().filter(|_| value <= MAX_VALUE.into());
    converted.ok_or_else(|| Error::malformed(format!("{value} is no offset, line or column")))
}

/// Appends the points' blob without its start, which is the row of the locals' signature, or nothing if they have no
/// source. Returns their document, if all share one.
pub fn encode_sequence_points(points: &[SequencePoint], blob: &mut Vec<u8>) -> DocumentId {
    let mut documents =
        points.iter().map(|point| point.span.document).filter(|document| !document.is_null());
    let Some(mut document) = documents.next() else { return Default::default() };
    let shared =
        if documents.all(|other| other == document) { document } else { DocumentId::default() };

    if shared.is_null() {
        blob.put_compressed(document.row());
    }
    let (mut last_offset, mut last_start) = (0, None);
    for &SequencePoint { offset, span } in points {
        if span.document != document && !span.document.is_null() {
            document = span.document;
            blob.push(0);
            blob.put_compressed(document.row());
        }
        blob.put_compressed(offset - last_offset);
        last_offset = offset;
        let lines = span.end_line.saturating_sub(span.start_line);
        let columns = i32::from(span.end_column) - i32::from(span.start_column);
        if span.is_hidden() {
            blob.extend_from_slice(&[0, 0]);
            continue;
        }
        blob.put_compressed(lines);
        if lines == 0 {
            // An empty span would read as a hidden point.
            blob.put_compressed(columns.max(1) as u32);
        } else {
            blob.put_compressed_signed(columns);
        }
        let (line, column) = (span.start_line as i32, i32::from(span.start_column));
        match last_start.replace((line, column)) {
            None => [line, column].into_iter().for_each(|value| blob.put_compressed(value as u32)),
            Some(last) => [line - last.0, column - last.1]
                .into_iter()
                .for_each(|delta| blob.put_compressed_signed(delta)),
        }
    }
    shared
}
