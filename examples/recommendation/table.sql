CREATE TABLE IF NOT EXISTS recommendation (
    day     DATE,
    item    BIGINT,
    place   INT,
    related BIGINT NOT NULL,
    cosine  DECIMAL(7, 6) NOT NULL,
    PRIMARY KEY (day, item, place)
);
