//! Files on their way to the service, and back from it.

use super::*;
use crate::domain::{
    records::{IMPORT_CHUNK_ROWS, ImportChunk, Imported},
    reports::audience::{CohortPage, CohortRow},
    types::Time,
};

#[test]
fn the_services_rejections_are_given_by_line_across_chunks() {
    let file = format!(
        "phone,status\nnobody,failed\n{}9000000102,read\n",
        "9000000101,failed\n".repeat(IMPORT_CHUNK_ROWS)
    );
    let mut import = Import::open(source(file), &india(), None).unwrap();
    let mut seen = Vec::new();
    let service = |chunk| {
        let ImportChunk::Report { rows, failures_only, .. } = chunk else { panic!("{chunk:?}") };
        seen.push((rows.len(), failures_only));
        let rejected = vec![(0, "refused".into())];
        Ok::<_, FileError>(Imported { imported: rows.len() as u64 - 1, rejected, ..Imported::default() })
    };
    import.run(service).unwrap();
    assert_eq!(seen, [(IMPORT_CHUNK_ROWS, true), (1, false)]);
    let lines: Vec<u64> = import.counts().rejections.iter().map(|rejected| rejected.line).collect();
    assert_eq!(
        (import.counts().imported, lines),
        (IMPORT_CHUNK_ROWS as u64 - 1, vec![2, 3, IMPORT_CHUNK_ROWS as u64 + 3])
    );
}

#[test]
fn a_cohort_is_written_across_pages_even_empty_ones() {
    let recipient = "+919000000101".parse().unwrap();
    let row = CohortRow {
        recipient,
        name: Some("@Asha".into()),
        outcome: "held".into(),
        code: Some(131_049),
        last_event_at: Time::EPOCH,
    };
    let mut bytes = Vec::new();
    let people = write_cohort(&mut bytes, Style::Plain, &india().zone, |after| match after {
        None => Ok::<_, FileError>(CohortPage { rows: vec![], next: Some("a".into()) }),
        Some(_) => Ok(CohortPage { rows: vec![row.clone()], next: None }),
    });
    assert_eq!(people.unwrap().unwrap(), 1);
    let expected = "phone,name,outcome,code,last_event_at,last_event_local\n+919000000101,'@Asha,held,131049,1970-01-01T00:00:00Z,1970-01-01 05:30 IST\n";
    assert_eq!(String::from_utf8(bytes).unwrap(), expected);
}

#[test]
fn a_retry_file_has_every_column_that_any_row_has() {
    let row = |phone: &str, name: &str| (phone.parse().unwrap(), [(name.to_owned(), "x".to_owned())].into());
    let mut bytes = Vec::new();
    write_retry_file(&mut bytes, Style::Plain, &[row("+919000000101", "name"), row("+919000000102", "city")])
        .unwrap();
    assert_eq!(String::from_utf8(bytes).unwrap(), "phone,city,name\n+919000000101,,x\n+919000000102,x,\n");
}
